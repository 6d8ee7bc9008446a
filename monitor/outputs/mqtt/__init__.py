"""MQTT: the client, the embedded broker and other stations' messages."""
