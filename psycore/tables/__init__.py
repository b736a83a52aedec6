"""Tables: reading lab files, column types, preparation steps and fingerprints."""
