// Package narrow converts float64 values to smaller types, and tells whether that loses anything.
//
// The loops are in C, whose compiler vectorises them. In Go they take several times as long as copying the values whole.
// Without C there is no GPU path, and nothing is narrowed.
package narrow
