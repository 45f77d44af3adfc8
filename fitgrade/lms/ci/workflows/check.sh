#!/bin/sh
# Marks every notebook in practice/, and fails unless all have full marks. To start one:
#     fitgrade practice EXERCISE -o practice/NAME.ipynb
status=0
for notebook in practice/*.ipynb; do
  if [ -e "$notebook" ]; then
    fitgrade check "$notebook" --junit "${notebook%.ipynb}.junit.xml" || status=1
  fi
done
exit "$status"
