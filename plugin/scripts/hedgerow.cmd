@echo off
rem Runs the installed hedgerow binary on Windows, and never a file of that name in the workspace.
setlocal
set NoDefaultCurrentDirectoryInExePath=1
set "PATH=%PATH%;%USERPROFILE%\.cargo\bin;%USERPROFILE%\.local\bin"
hedgerow.exe %*
