// Package jsonstream reads a large JSON document a part at a time. The document may hold secrets, so no error quotes it.
package jsonstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Decoder reads one document.
type Decoder struct{ json *json.Decoder }

// New returns a Decoder.
func New(r io.Reader) Decoder { return Decoder{json.NewDecoder(r)} }

// Decode reads the next value.
func (d Decoder) Decode(into any) error { return d.describe(d.json.Decode(into)) }

// Skip passes over the next value, and never holds all of it.
func (d Decoder) Skip() error {
	for depth := 0; ; {
		token, err := d.json.Token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if err != nil || depth == 0 {
			return d.describe(err)
		}
	}
}

// Object calls member with each name in the next value, to read or skip that one's value. null is like an empty object.
func (d Decoder) Object(member func(name string) error) error {
	return d.each('{', func() error {
		name, err := d.json.Token()
		if err != nil {
			return d.describe(err)
		}
		return member(fmt.Sprint(name))
	})
}

// Member is Object where only one name matters.
func (d Decoder) Member(wanted string, read func() error) error {
	return d.Object(func(name string) error {
		if name == wanted {
			return read()
		}
		return d.Skip()
	})
}

// Array calls element to read each element of the next value. null is like an empty array.
func (d Decoder) Array(element func() error) error { return d.each('[', element) }

func (d Decoder) each(opening json.Delim, read func() error) error {
	switch token, err := d.json.Token(); {
	case err != nil || token == nil:
		return d.describe(err)
	case token != opening:
		return d.describe(&json.UnmarshalTypeError{})
	}
	for d.json.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := d.json.Token()
	return d.describe(err)
}

func (d Decoder) describe(err error) error {
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	_, otherType := errors.AsType[*json.UnmarshalTypeError](err)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	switch offset := d.json.InputOffset(); {
	case ended && offset == 0:
		return errors.New("it is empty")
	case ended:
		return errors.New("its JSON is cut short")
	case notJSON && offset <= 1:
		return errors.New("it is not JSON")
	case notJSON, otherType:
		return fmt.Errorf("its JSON is not as expected near byte %d", offset)
	}
	return err
}
