<?xml version="1.0" encoding="UTF-8"?>
<testsuite tests="5">
<testcase name="good" time="0.25" status="run"><system-out>fine</system-out></testcase>
<testcase name="slow" time="1e-05" status="fail"><failure message=""/>
<system-out>&lt;it&gt; [NON-XML-CHAR-0x1B][31m[NON-UTF-8-BYTE-0xFF]
The following tests FAILED:
  2 - slow (Timeout)
</system-out></testcase>
<testcase name="regex" status="fail"><failure message="Regex=[a ]"/></testcase>
<testcase name="skip" status="notrun"><skipped message="SKIP_RETURN_CODE=77"/></testcase>
<testcase name="off" status="disabled"/>
</testsuite>
