"""Numbers, sentences, tables and charts as people read them."""
