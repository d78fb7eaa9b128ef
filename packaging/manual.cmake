# Writes warpsim.1 in the working directory, with the commands as WARPSIM itself describes them.
execute_process(COMMAND "${WARPSIM}" manual-section OUTPUT_VARIABLE COMMANDS OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
configure_file("${CMAKE_CURRENT_LIST_DIR}/warpsim.1.in" warpsim.1 @ONLY)
file(TOUCH warpsim.1)
