"""One file per method. `registry` finds them by name; `base` states their interface."""
