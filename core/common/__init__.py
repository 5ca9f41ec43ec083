"""What any command needs: errors, files, the terminal, the clock, spreadsheets, and the page shell."""
