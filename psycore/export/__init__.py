"""From a study to files for a paper: text, tables, charts, a report and scripts."""
