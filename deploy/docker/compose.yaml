# A broker and one station on a Linux host. First:
#   ../mosquitto/make-secrets.sh localhost station1 station1-agent
#   export OWNER="$(id -u):$(id -g)"      both run as you, who own the secrets; not as root
#   mkdir data
name: affect-monitor

services:
  broker:
    image: eclipse-mosquitto:2
    user: ${OWNER:?set OWNER to your user and group ids}
    working_dir: /config
    command: [mosquitto, -c, mosquitto.conf]
    volumes: ["../mosquitto:/config:ro"]
    ports: ["127.0.0.1:8883:8883"]  # drop the address to let other stations in
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped

  station1:
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    user: ${OWNER:?set OWNER to your user and group ids}
    command: [run, --no-browser, --data-dir, /data, --study, /config/station1.toml]
    # LSL finds streams by UDP and then connects to ports that each sender chooses, which no port
    # mapping can follow. The host's name is needed too: streams of other names are left alone.
    network_mode: host
    uts: host
    volumes:
      - ./data:/data
      - ./station1.toml:/config/station1.toml:ro
      - ../mosquitto/secrets/ca.crt:/config/ca.crt:ro
      - ../mosquitto/secrets/station1.toml:/config/credentials.toml:ro
      # Bluetooth goes through the host's BlueZ, whose D-Bus policy must admit OWNER:
      # - /run/dbus/system_bus_socket:/run/dbus/system_bus_socket
    # A camera needs its device, the id of the host's video group, and `--camera 0`:
    # devices: [/dev/video0]
    # group_add: ["44"]
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on: [broker]
    restart: unless-stopped
