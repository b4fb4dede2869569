/* gym/servers/resolver.h: the DNS server behind "resolver" in servers.h. */
#pragma once

_Noreturn void resolver_serve(int fd, char **records);
