"""The Empatica E4, over Bluetooth or through its streaming server."""
