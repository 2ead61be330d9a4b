"""From files to ink: finding pages, decoding them and separating ink from paper."""
