//go:build !(linux && cgo && (amd64 || arm64))

package narrow

// ToBytes reports that the values were not converted.
func ToBytes([]uint8, []float64) bool { return false }

// ToFloat32 reports that the values were not converted.
func ToFloat32([]float32, []float64) bool { return false }
