"""One module for each format. Each lays out the same blocks."""
