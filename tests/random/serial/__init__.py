"""Random programs with no directives, for -fxmp-parallelize."""
