/* core/act/kernel-options.h: the kernel's command line in an entry, which names its generation. */
#pragma once
#include "core/act/loader.h"

/* root is the instance's home, or "". A trial's options reboot on a panic or a hang. */
char *kernel_options_compose(const char *root, const BootEntry *entry, bool trial);

/* One word that neither loader nor the kernel finds a meaning in. */
char *generation_encode(const char *generation);
