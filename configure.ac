AC_INIT([planarian], [0.1.0])

# Autoconf tidies up with "rm -f core ...", which fails here because core is a folder.
rm() { test "$1 $2" != "-f core" || { shift 2; set -- -f "$@"; }; command rm "$@"; }

AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
AC_PATH_PROG([SCDOC], [scdoc])
AS_IF([test -z "$SCDOC"], [AC_MSG_ERROR([scdoc is needed to build the man pages])])

PKG_CHECK_MODULES([COMMON], [libsystemd >= 252 libseccomp libcap-ng jansson libpcre2-8 libcrypto >= 3])
PKG_CHECK_MODULES([CORE], [yaml-0.1 libisal])
PKG_CHECK_MODULES([WORKER], [libcurl >= 7.85 libssl libcares libnl-route-3.0])
PKG_CHECK_MODULES([CLI], [smartcols])
PKG_CHECK_MODULES([TEST], [check sqlite3], [have_tests=yes], [have_tests=no])
AM_CONDITIONAL([HAVE_TESTS], [test "$have_tests" = yes])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

PLANARIAN_SWITCH([werror], [treat warnings as errors])
AS_IF([test "$enable_werror" = yes], [MODE_CFLAGS="-Werror"])

PLANARIAN_SWITCH([sanitizers], [build with AddressSanitizer and UndefinedBehaviorSanitizer])
AS_IF([test "$enable_sanitizers" = yes],
  [MODE_CFLAGS="$MODE_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"
   AC_DEFINE([SANITIZED_BUILD], [1], [The sanitizers are on.])],
  [AC_DEFINE([SANITIZED_BUILD], [0])])
AC_SUBST([MODE_CFLAGS])

PLANARIAN_SWITCH([test-build], [mark the build as unfit for production; only such a build may hold fault-injection hooks])
AS_IF([test "$enable_test_build" = yes],
  [AC_DEFINE([TEST_BUILD], [1], [This is a test build, which its boot report says.])],
  [AC_DEFINE([TEST_BUILD], [0])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
