"""From a rules document to a spider that turns responses into records and requests. No I/O, no Django."""
