version: 1
clients:
  - { id: acme, name: Acme, mode: enforce, folders: [/srv/acme], connections: [{ at: "postgres://*.acme.example", env: DEV }] }
  - id: other
    domain: urn:li:domain:other
    connections:
      - at: postgres://db.other.example:5432/crm
shared:
  folders: [~/templates]
  connections: [{ at: postgres://mine.example }]
