version: 1
fixture: fixture.json
