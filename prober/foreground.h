/* prober/foreground.h: the signs that a person does not want to be interrupted. */
#pragma once

typedef enum ForegroundSignal {
    FOREGROUND_GAMEMODE = 1 << 0,
    FOREGROUND_GAMESCOPE = 1 << 1,
    FOREGROUND_FULLSCREEN_INHIBITOR = 1 << 2,
    FOREGROUND_DO_NOT_DISTURB = 1 << 3,
    FOREGROUND_ALL = (1 << 4) - 1,
} ForegroundSignal;
