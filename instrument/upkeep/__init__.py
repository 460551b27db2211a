"""Looking after the data folder: deletion, retention, backups and the support bundle."""
