<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-isoscope">
    <comment>Isoscope project</comment>
    <icon name="isoscope"/>
    <glob pattern="*.isoscope"/>
  </mime-type>
</mime-info>
