<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tenure-recording">
    <comment>Tenure recording</comment>
    <icon name="tenure"/>
    <glob pattern="*.tenure"/>
    <magic priority="50"><match type="string" offset="0" value="\x89TENURE\n"/></magic>
  </mime-type>
</mime-info>
