add_layer(formats)
