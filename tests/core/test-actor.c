#include <sys/socket.h>
#include <unistd.h>

#include "core/api/actor.h"
#include "tests/test.h"

static Actor own_actor(Administrators administrators)
{
    Actor actor;
    int pair[2];

    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    ck_assert_int_eq(actor_from_socket(pair[0], &administrators, &actor), 0);
    close(pair[0]);
    close(pair[1]);
    return actor;
}

TEST(the_daemons_own_user_administers_it)
{
    _cleanup_(actor_done) Actor actor = own_actor(administrators_find());

    ck_assert_uint_eq(actor.uid, geteuid());
    ck_assert(actor.administrator);
}

TEST(a_socket_without_a_peer_is_nobody)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    Actor actor;

    ck_assert_int_eq(actor_from_socket(fd, &(Administrators){0}, &actor), -ENOTCONN);
    close(fd);
}
