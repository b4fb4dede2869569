dnl PLANARIAN_SWITCH(name, help): --enable-NAME, off by default, in $enable_NAME.
AC_DEFUN([PLANARIAN_SWITCH],
  [AC_ARG_ENABLE([$1], [AS_HELP_STRING([--enable-$1], [$2])], [],
    [AS_TR_SH([enable_$1])=no])])
