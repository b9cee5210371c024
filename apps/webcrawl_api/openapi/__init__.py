"""The OpenAPI document, made from the calls as they are declared."""
