"""Ways to reach an implementation. Each gives a `Channel`: whole frames, in and out."""
