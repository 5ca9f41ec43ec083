"""What any command needs: errors, files, the terminal, the clock, tables in and out, and the page shell."""
