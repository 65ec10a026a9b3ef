console:
	mysql -h db.kestrel.example -D tracking
