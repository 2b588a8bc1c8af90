+ MAYAVERSION:2024 PLATFORM:linux myoform 0.2.0 ./myoform/linux/2024
scripts: ../../scripts
PYTHONPATH +:= python

+ MAYAVERSION:2024 PLATFORM:mac myoform 0.2.0 ./myoform/mac/2024
scripts: ../../scripts
PYTHONPATH +:= python

+ MAYAVERSION:2024 PLATFORM:win64 myoform 0.2.0 ./myoform/win64/2024
scripts: ../../scripts
PYTHONPATH +:= python
PATH +:= python/myoform

+ MAYAVERSION:2025 PLATFORM:linux myoform 0.2.0 ./myoform/linux/2025
scripts: ../../scripts
PYTHONPATH +:= python

+ MAYAVERSION:2025 PLATFORM:mac myoform 0.2.0 ./myoform/mac/2025
scripts: ../../scripts
PYTHONPATH +:= python

+ MAYAVERSION:2025 PLATFORM:win64 myoform 0.2.0 ./myoform/win64/2025
scripts: ../../scripts
PYTHONPATH +:= python
PATH +:= python/myoform

+ MAYAVERSION:2026 PLATFORM:linux myoform 0.2.0 ./myoform/linux/2026
scripts: ../../scripts
PYTHONPATH +:= python

+ MAYAVERSION:2026 PLATFORM:mac myoform 0.2.0 ./myoform/mac/2026
scripts: ../../scripts
PYTHONPATH +:= python

+ MAYAVERSION:2026 PLATFORM:win64 myoform 0.2.0 ./myoform/win64/2026
scripts: ../../scripts
PYTHONPATH +:= python
PATH +:= python/myoform

+ MAYAVERSION:2027 PLATFORM:linux myoform 0.2.0 ./myoform/linux/2027
scripts: ../../scripts
PYTHONPATH +:= python

+ MAYAVERSION:2027 PLATFORM:mac myoform 0.2.0 ./myoform/mac/2027
scripts: ../../scripts
PYTHONPATH +:= python

+ MAYAVERSION:2027 PLATFORM:win64 myoform 0.2.0 ./myoform/win64/2027
scripts: ../../scripts
PYTHONPATH +:= python
PATH +:= python/myoform
