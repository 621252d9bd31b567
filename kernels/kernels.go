// Package kernels holds the CUDA sources of the GPU backend, and their compiled form.
//
// The compiled form is committed, so that building lento needs no CUDA toolkit. After a change to a source,
// "make kernels" compiles it again.
package kernels

import _ "embed" // for the fatbin

// Fatbin is the image that the driver loads: machine code for compute capabilities 7.0 to 12.x, and PTX for later ones.
//
//go:embed kernels.fatbin
var Fatbin string
