"""The accuracy of maps and of band selections."""
