"""What pages share: state, caching, pickers and display."""
