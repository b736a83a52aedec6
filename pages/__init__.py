"""One thin script a page. Pages ask, call psycore and show; they do no arithmetic."""
