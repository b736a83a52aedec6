"""What everything else rests on: errors, choices, results and progress."""
