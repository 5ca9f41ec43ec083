"""Reading, building and rewording panels; the bundled protocols."""
