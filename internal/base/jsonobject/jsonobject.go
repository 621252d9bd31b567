// Package jsonobject joins several values into one JSON object.
package jsonobject

import (
	"bytes"
	"encoding/json"
)

// Join returns one JSON object, and a newline, with the keys of all the values in alphabetical order. Each value must
// encode as an object, or be nil. Where a key repeats, the last value counts.
func Join(values ...any) ([]byte, error) {
	keys := map[string]json.RawMessage{}
	for _, value := range values {
		text, err := encode(value)
		if err != nil {
			return nil, err
		}
		if string(text) == "null\n" {
			continue
		}
		if err := json.Unmarshal(text, &keys); err != nil {
			return nil, err
		}
	}
	return encode(keys)
}

// encode leaves <, > and & as they are, since the text is not for a web page.
func encode(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}
