/* core/watchdog/alert.h: tells a person directly, when the journal cannot carry a notice. */
#pragma once
#include "core/manifest/config.h"
#include "core/places.h"

/* Logs it, and sends it wherever the settings say, unless they are NULL. Waits until it is sent. */
void alert(const Places *places, const Settings *settings, const char *summary);
