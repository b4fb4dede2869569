/* prober/net/transfer.h: has libcurl speak HTTP over a connection that we dialled.
 *
 * libcurl never resolves a name: its resolver is a thread that no deadline stops. */
#pragma once
#include <curl/curl.h>

#include "prober/net/address.h"
#include "prober/net/tls.h"

typedef void (*TransferDone)(Attempt *attempt, CURLcode code);

/* Zeroed means idle. */
typedef struct Transfer {
    CURL *curl;
    TlsPeer peer;
    SSL_CTX *tls;
    int fd; /* Until libcurl takes it. */
    Address address;
    const char *path;
    bool socks;
    bool has_body;
    TransferDone done;
    char error[CURL_ERROR_SIZE];
} Transfer;

/* Makes transfer->curl, for the caller to describe its request to. Returns false if it has finished
 * the attempt. */
bool transfer_open(Transfer *transfer, TlsPeer peer);

/* One of these must follow. The first takes a dialled socket, which may lead to a proxy. The
 * second returns false if it has finished the attempt. */
void transfer_use_socket(Transfer *transfer, int fd, const Address *address, CURLU *proxy);
bool transfer_use_path(Transfer *transfer, const char *path);

/* Sends the request, with the body if there is one. done may run before this returns, and may
 * close the transfer and open the next. It does not run if the attempt has been finished. */
void transfer_run(Transfer *transfer, const char *body, TransferDone done);

/* Finishes the attempt with what a failed transfer's code means. */
void transfer_report_failure(const Transfer *transfer, CURLcode code);

void transfer_close(Transfer *transfer);

/* A part of a URL, which the caller frees, or NULL. A missing port is the scheme's default. */
char *url_part(CURLU *url, CURLUPart part);
