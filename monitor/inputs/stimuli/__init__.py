"""Finding face regions and brightness in stimulus clips."""
