//go:build !(linux && cgo && (amd64 || arm64))

package driver

import (
	"errors"
	"fmt"
	"runtime"
)

// Binding names the way in which this build reaches the driver.
const Binding = "none"

func bind() (binding, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return nil, fmt.Errorf("this program was built for %s/%s, where lento has no GPU support",
			runtime.GOOS, runtime.GOARCH)
	}
	return nil, errors.New("this program was built without cgo; build it with a C compiler and CGO_ENABLED=1")
}
