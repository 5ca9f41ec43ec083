"""From records to what an archive publishes: tables, a manifest, a digest and the site."""
