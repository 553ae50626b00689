"""`tilebook explain`: what the compiler made of a kernel, as findings and as a page."""
