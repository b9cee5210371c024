"""From a held run to mended rules and a good run."""
