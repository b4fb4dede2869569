# Tells a person when someone has logged in at a screen and no desktop came up.
# It does nothing for an SSH or console login, a greeter, or a machine that has no desktop.
units:
  service:graphical-session:
    description: The display server of a graphical login
    scope: user
    desired: graphical-session
    grace: 60s
    # Restarting a compositor closes every window, so that is left to the user.
    repair: none
    probes:
      display:
        display: any
        timeout: 5s
