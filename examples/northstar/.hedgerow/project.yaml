version: 1
catalog: [../catalog.json]
