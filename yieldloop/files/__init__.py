"""A lab's files, in and out: `reading` makes an `Archive` of any of them, and `writing` does the reverse."""
