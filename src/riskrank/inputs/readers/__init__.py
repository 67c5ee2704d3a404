"""Files and frames become columns of numbers, as yet unchecked."""
