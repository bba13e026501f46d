package estate

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
)

// dump is one of a snapshot's numbered files: records of one kind, which are read one at a time.
type dump struct {
	// Kind is the records' type, and Source the deployment that they belong to, if they are filed by one.
	Kind, Source string

	decoder *json.Decoder
	budget  *budgeted
}

// readDump calls visit once the file's heading has been read. Cloudify writes that before the records.
func readDump(file *zip.File, visit func(*dump) error) error {
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	defer content.Close()
	d := &dump{budget: &budgeted{content, maxRecord}}
	d.decoder = json.NewDecoder(d.budget)
	if err = d.readHeading(); err == nil {
		err = visit(d)
	}
	if errors.Is(err, errOverBudget) {
		return fmt.Errorf("%s has a record of more than %d MiB", file.Name, maxRecord>>20)
	} else if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return nil
}

func (d *dump) readHeading() error {
	if err := d.expect('{'); err != nil {
		return err
	}
	for d.decoder.More() {
		key, err := d.decoder.Token()
		switch {
		case err != nil:
		case key == "items" && d.Kind != "":
			return d.expect('[')
		case key == "type":
			err = d.decoder.Decode(&d.Kind)
		case key == "source_id":
			err = d.decoder.Decode(&d.Source)
		default:
			err = d.decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	return errors.New("it does not have a \"type\" and then \"items\"")
}

func (d *dump) expect(delimiter json.Delim) error {
	token, err := d.decoder.Token()
	if err == nil && token != delimiter {
		return fmt.Errorf("expected %q at byte %d", delimiter, d.decoder.InputOffset())
	}
	return err
}

// each visits the records, and then reads to the end, which has the archive verify its checksum.
func each[T any](d *dump, visit func(*T) error) error {
	for d.budget.left = maxRecord; d.decoder.More(); d.budget.left = maxRecord {
		record := new(T)
		if err := d.decoder.Decode(record); err != nil {
			return err
		}
		if err := visit(record); err != nil {
			return err
		}
	}
	if err := d.expect(']'); err != nil {
		return err
	}
	return drain(d.budget)
}
